# shellcheck shell=bash disable=SC2034  # ./dev reads the lists
# The Debian packages that each task of ./dev needs, and their installation.
# Recommended packages are not installed, so name all that is used.

BUILD_PACKAGES=(
    cmake
    g++ # for the C++ runtime's demangler
    gcc
    libc6-dev
    libcurl4-openssl-dev
    libdw-dev
    libelf-dev
    libevent-dev
    libjansson-dev
    libmnl-dev
    libncurses-dev
    libpmix-dev
    libprotobuf-c-dev
    libsqlite3-dev
    libssl-dev
    libsystemd-dev
    libyaml-dev
    make
    pkg-config
    protobuf-c-compiler
    uthash-dev
)
DEMO_PACKAGES=(
    libopenmpi-dev
    openmpi-bin
)
BENCH_PACKAGES=(
    "${DEMO_PACKAGES[@]}"
    e2fsprogs
    elfutils
    gdb
    gromacs
    hpcc
    lammps
    libcmocka-dev
    libmpich-dev
    mount
    mpich
    prometheus-process-exporter
    python3-jsonschema
    python3-mpi4py
    python3-numpy
    python3-pytest
    time
)
DEB_PACKAGES=(
    build-essential
    debhelper
    git
)
FUZZ_PACKAGES=(
    clang
    libclang-rt-dev
    libcmocka-dev
    llvm # for the names in the sanitizers' stacks
    python3
)
TEST_PACKAGES=(
    "${DEB_PACKAGES[@]}"
    "${FUZZ_PACKAGES[@]}"
    bash-completion
    chromium
    chromium-driver
    e2fsprogs
    fish
    gdb
    gfortran
    graphviz
    hpcc
    iproute2
    libfuse3-dev
    lammps
    libfaketime
    libhdf5-mpich-dev
    libhdf5-openmpi-dev
    libmpich-dev
    libopenmpi-dev
    libpmix-dev
    man-db
    mount
    mpich
    munge
    nftables
    openmpi-bin
    openssl
    procps
    prometheus
    prometheus-alertmanager
    python3-jsonschema
    python3-mpi4py
    python3-numpy
    python3-pytest
    python3-selenium
    python3-torch
    systemd
    slurm-client
    slurmctld
    slurmd
    tmux
    zsh
)
LINT_PACKAGES=(
    clang-format
    clang-tidy
    eslint
    flake8
    gcc-aarch64-linux-gnu
    git
    libc6-dev-arm64-cross
    libcmocka-dev
    libfuse3-dev
    libhdf5-openmpi-dev
    libopenmpi-dev
    mypy
    shellcheck
)
# Debian starts these when it installs them. The tests run their own copies.
SERVICE_PACKAGES=(
    munge
    prometheus
    prometheus-alertmanager
    prometheus-process-exporter
    slurmctld
    slurmd
)

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ \
        (^|$'\n')installed ]]
}

# Installs those of the named packages that are missing.
install_packages() {
    local package missing=() as_root=()

    if ! command -v apt-get >/dev/null; then
        say "this is not Debian, so nothing is installed for you." \
            "Going on in the hope that you have the equivalents of: $*"
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID == 0)); then
        say "installing ${missing[*]}"
    elif command -v sudo >/dev/null; then
        say "using sudo to install ${missing[*]}"
        as_root=(sudo)
    else
        die "sudo is missing. As root, run: apt-get install ${missing[*]}"
    fi
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300)
    # One unreachable source need not stop the installation.
    "${apt[@]}" update || say "apt-get update failed; trying the lists at hand"
    "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null ||
        die "could not install ${missing[*]}"

    # Only what was installed just now: the rest may be in use.
    [[ -d /run/systemd/system ]] || return 0
    for package in "${missing[@]}"; do
        [[ " ${SERVICE_PACKAGES[*]} " == *" $package "* ]] || continue
        say "stopping and disabling the service that came with $package"
        "${as_root[@]}" systemctl disable --now --quiet "$package" ||
            say "could not; $package may still be running"
    done
}
