/* An I/O library that divides by a stripe count which it never checks. */
long stripe_of(long offset, int stripe_count);

long stripe_of(long offset, int stripe_count)
{
    return offset % stripe_count;
}
