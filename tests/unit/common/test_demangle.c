#include <stdlib.h>

#include "common/stack/demangle.h"
#include "tests/unit/unit.h"

static void gives_the_programmers_name(UNUSED void **state)
{
    static const struct {
        const char *symbol;
        bool fortran;
        const char *name;
    } cases[] = {
        {"solve", true, "solve"},
        {"solve_", false, "solve_"},
        {"solve_", true, "solve"},
        {"Solve_", true, "Solve_"},
        {"_", true, "_"},
        {"", true, ""},
        {"solve.constprop.0.isra.1", false, "solve"},
        {"solve_.part.3.cold", true, "solve"},
        {"main._omp_fn.0", false, "main"},
        {"inner.12", true, "inner"},
        {"read@@GLIBC_2.2.5", false, "read"},
        {".omp_outlined.", false, ".omp_outlined."},
        {"runtime.partition", false, "runtime.partition"},
        {"__waves_MOD_advance", false, "waves::advance"},
        {"waves_mp_advance_", true, "waves::advance"},
        {"big_mp_add", true, "big_mp_add"},
        {"_QMwavesPadvance", false, "waves::advance"},
        {"MAIN__", true, "MAIN__"},
        {"_ZN9LAMMPS_NS6Verlet3runEi.cold", false, "LAMMPS_NS::Verlet::run"},
        {"_ZNK1AclEPFviE", false, "A::operator()"},
        {"_ZN12_GLOBAL__N_14stepEv", false, "(anonymous namespace)::step"},
        {"_Z3getISt4pairIiiEEPKcT_", false, "get<std::pair<int, int> >"},
        {"_ZN1AlsIiEEvT_", false, "A::operator<< <int>"},
        {"_Z4nameB5cxx11v", false, "name"},
        {"_ZZ4mainENKUliE_clEi", false, "main::{lambda(int)#1}::operator()"},
        {"_Znonsense", false, "_Znonsense"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = demangle(cases[i].symbol, cases[i].fortran);

        assert_string_equal(name, cases[i].name);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_programmers_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
