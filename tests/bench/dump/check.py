"""Whether a dump is as full as eu-stack's."""
import re


def _names(stack):
    """Less the arguments, the version, and the prefixes of aliases."""
    return {re.sub(r"^(_+(GI_+)?|P(?=MPI_))|[(@].*", "", name)
            for name in stack if name}


def _from_time_step(stack):
    inside = [i for i, name in enumerate(stack)
              if name and "Verlet::run" in name]
    return stack[inside[0]:] if inside else stack


def faults(ours, theirs, threads, moving):
    """What is wrong with jobpulse's result, as sentences. threads are all
    (rank, id) in /proc. Those in moving were at another place for each tool,
    so only their frames from the time step outwards must agree."""
    for tool, result in ("jobpulse", ours), ("eu-stack", theirs):
        shown = {key for key, stack in result.stacks.items() if stack}
        if shown != threads:
            yield f"{tool} and /proc differ in {sorted(shown ^ threads)}"
            return
    for key in sorted(threads):
        stack, wanted = ours.stacks[key], theirs.stacks[key]
        if key in moving:
            stack, wanted = _from_time_step(stack), _from_time_step(wanted)
        lacking = _names(wanted) - _names(stack)
        # Where libc6-dbg is installed, eu-stack names the C library's private
        # functions from it. jobpulse gives their module and offset.
        if (len(lacking) > ours.nameless_in_libc[key]
                or any("::" in name for name in lacking)
                or len(stack) < len(wanted)):
            yield f"thread {key} has {stack}, and for eu-stack {wanted}"
