// send_first.cpp - both ranks send before they receive, which works until the
// message outgrows MPI's buffers.
#include <mpi.h>

#include <vector>

namespace mesh
{
template <typename T> class Halo
{
  public:
    explicit Halo(size_t cells) : out(cells), in(cells)
    {
    }

    __attribute__((noinline)) void exchange(int peer)
    {
        int bytes = static_cast<int>(out.size() * sizeof(T));
        MPI_Status status;

        MPI_Send(out.data(), bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        MPI_Recv(in.data(), bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &status);
    }

  private:
    std::vector<T> out, in;
};
} // namespace mesh

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t cells : {1, 1 << 20})
        mesh::Halo<double>(cells).exchange(rank ^ 1);
    MPI_Finalize();
}
