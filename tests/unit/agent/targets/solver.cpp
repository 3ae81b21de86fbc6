// Methods, templates and inlined functions in namespaces.
#include "target.h"

namespace ocean
{
namespace
{
INLINE void settle()
{
    BLOCK(); /* at: settle */
}
} // namespace

template <typename T> struct Grid {
    __attribute__((always_inline)) void exchange() const
    {
        settle(); /* at: exchange */
    }
};

template <typename T> KEEP int step(const Grid<T> &grid, int count)
{
    grid.exchange(); /* at: step */
    return count;
}
} // namespace ocean

int main(int argc, char **)
{
    int result = ocean::step(ocean::Grid<double>(), argc);

    STAY();
    return result;
}
