import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Allocates at five small methods, each with a class of its own, in sizes drawn from a seed. It begins at a line on
 * standard input, and then prints each site's bytes by the JVM's own count. The last site has about 1% of them.
 *
 * Usage: Sites MEGABYTES SEED PATTERN, where the pattern is
 * cycle: small objects in an order that repeats;
 * mixed: objects of up to 400 KB in a random order;
 * short: the cycle's sites one after the other, in threads that each allocate about 100 KB.
 */
public class Sites {
    static final class Small { long a, b, c; }

    static final int SITES = 5, RARE = 4;
    static final ThreadMXBean THREADS = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final Object[] KEPT = new Object[1];
    static final long[] SIZES = new long[SITES], COUNTS = new long[SITES];
    static int bytes, strings, ints;
    static long[] original;

    static void site0() { KEPT[0] = new Small(); }

    static void site1() { KEPT[0] = new byte[bytes]; }

    static void site2() { KEPT[0] = new String[strings]; }

    static void site3() { KEPT[0] = Arrays.copyOf(original, original.length); }

    static void site4() { KEPT[0] = new int[ints]; }

    static void allocate(int site, long count) {
        COUNTS[site] += count;
        for (; count > 0; count--) {
            if (site == 0)
                site0();
            else if (site == 1)
                site1();
            else if (site == 2)
                site2();
            else if (site == 3)
                site3();
            else
                site4();
        }
    }

    static void cycle(long rounds) {
        for (long round = 0; round < rounds; round++) {
            site0();
            site1();
            site2();
            site3();
        }
        for (int site = 0; site < RARE; site++)
            COUNTS[site] += rounds;
    }

    @SuppressWarnings("deprecation") // its successor came with 19
    static long allocated() {
        return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    static long sizeOf(int site) {
        allocate(site, 1);
        long first = allocated(), second = allocated();
        allocate(site, 1);
        return allocated() - second - (second - first);
    }

    static long total() {
        long sum = 0;
        for (int site = 0; site < SITES; site++)
            sum += COUNTS[site] * SIZES[site];
        return sum;
    }

    static void step(String pattern, SplittableRandom random) throws InterruptedException {
        long rounds = 100_000 / (SIZES[0] + SIZES[1] + SIZES[2] + SIZES[3]);
        if (pattern.equals("cycle")) {
            cycle(rounds);
        } else if (pattern.equals("short")) {
            Jobs.start("short", () -> {
                    for (int site = 0; site < RARE; site++)
                        allocate(site, rounds);
                }).join();
        } else {
            int site = random.nextInt(RARE);
            allocate(site, 1 + random.nextLong(1 + 200_000 / SIZES[site]));
        }
        allocate(RARE, Math.max(0, total() / 100 / SIZES[RARE] - COUNTS[RARE]));
    }

    static void work(String pattern, long limit, SplittableRandom random) throws InterruptedException {
        Arrays.fill(COUNTS, 0);
        while (total() < limit)
            step(pattern, random);
    }

    public static void main(String[] args) throws Exception {
        SplittableRandom random = new SplittableRandom(Long.parseLong(args[1]));
        boolean isMixed = args[2].equals("mixed");
        bytes = isMixed ? random.nextInt(100_000, 400_000) : random.nextInt(20, 200);
        strings = isMixed ? random.nextInt(2000, 10_000) : random.nextInt(4, 40);
        original = new long[isMixed ? random.nextInt(50, 500) : random.nextInt(4, 20)];
        ints = random.nextInt(4, 40);
        for (int site = 0; site < SITES; site++)
            SIZES[site] = sizeOf(site);
        work(args[2], 20 << 20, random);

        System.out.println("ready");
        System.in.read();
        work(args[2], Long.parseLong(args[0]) << 20, random);
        for (int site = 0; site < SITES; site++)
            COUNTS[site] *= SIZES[site];
        System.out.println("alloc " + Arrays.toString(COUNTS));
        System.out.println("done");
        Thread.sleep(100); // for its last samples to be read
        System.in.read();
    }
}
