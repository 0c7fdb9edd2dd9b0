/* The least that any sampler on the same timer costs: an empty BPF program. Usage: floor NANOSECONDS SECONDS
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    int program = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "floor", "GPL", return_zero, 2, NULL);

    if (argc != 3 || program < 0)
        return EXIT_FAILURE;
    struct perf_event_attr timer = {.size = sizeof(timer),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = strtoull(argv[1], NULL, 10),
                                    .exclude_idle = 1};
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
        if (ioctl((int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0), PERF_EVENT_IOC_SET_BPF, program))
            return EXIT_FAILURE;
    sleep((unsigned)strtoul(argv[2], NULL, 10));
    return EXIT_SUCCESS;
}
