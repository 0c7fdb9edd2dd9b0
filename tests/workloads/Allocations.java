import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;

/**
 * Allocates objects of very different sizes in a seeded random order, and prints the JVM's own count of each kind's
 * bytes. Usage: Allocations MEGABYTES.
 */
public class Allocations {
    static final class Small { long a, b, c, d; }

    static final ThreadMXBean THREADS = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final Object[] KEPT = new Object[1];

    static void small() { KEPT[0] = new Small(); }

    static void medium() { KEPT[0] = new String[250]; }

    /** Larger than what a buffer may waste, so some are allocated outside. */
    static void large() { KEPT[0] = new long[2500]; }

    @SuppressWarnings("deprecation") // its successor came with 19
    static long allocated() {
        return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    static long sizeOf(Runnable allocation) {
        allocation.run();
        long first = allocated(), second = allocated();
        allocation.run();
        return allocated() - second - (second - first);
    }

    static void work(long bytes, long[] sizes, long[] sums) {
        SplittableRandom random = new SplittableRandom(1);
        while (sums[0] + sums[1] + sums[2] < bytes) {
            int draw = random.nextInt(440), kind = draw < 419 ? 0 : draw < 439 ? 1 : 2;
            if (kind == 0)
                small();
            else if (kind == 1)
                medium();
            else
                large();
            sums[kind] += sizes[kind];
        }
    }

    public static void main(String[] args) throws Exception {
        long[] sizes = {sizeOf(Allocations::small), sizeOf(Allocations::medium), sizeOf(Allocations::large)},
               sums = new long[3];
        // The total is to count only bytes that come after the probes are in, which takes longer on a busy machine.
        Thread.sleep(1000);
        long before = allocated();
        work(Long.parseLong(args[0]) << 20, sizes, sums);
        System.out.printf("{\"total\": %d, \"small\": %d, \"medium\": %d, \"large\": %d}%n", allocated() - before,
                          sums[0], sums[1], sums[2]);
        Thread.sleep(100);
    }
}
