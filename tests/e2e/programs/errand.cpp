// The calls of errand.c, from C++.
#include <iostream>
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int out = 1, in;

    MPI::Init(argc, argv);
    int other = 1 - MPI::COMM_WORLD.Get_rank();
    MPI::Intracomm pair = MPI::COMM_WORLD.Dup();
    pair.Bcast(&out, 1, MPI::INT, 1);
    MPI::Request request =
        pair.Irecv(&in, 1, MPI::INT, MPI::ANY_SOURCE, MPI::ANY_TAG);
    pair.Send(&out, 1, MPI::INT, other, 5);
    request.Wait();
    request = MPI::COMM_WORLD.Irecv(&in, 1, MPI::INT, other, 7);
    std::cout << "pid " + std::to_string(getpid()) + "\n" << std::flush;
    request.Wait();
    MPI::Finalize();
}
