/**
 * One thread is slow to reach safepoints, and one is prompt. Needs -XX:-UseCountedLoopSafepoints.
 * Usage: Laggard SECONDS.
 */
public class Laggard {
    static volatile long sink;

    static long withoutPolls(int count) {
        long value = sink;
        for (int i = 0; i < count; i++)
            value = value * 31 + (value >>> 7);
        return value;
    }

    static void prompt() {
        while (sink != 1)
            continue;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++)
            sink = withoutPolls(1000) | 2;
        Jobs.start("prompt", Laggard::prompt);
        Jobs.start("laggard", () -> {
            for (;;)
                sink = withoutPolls(30_000_000) | 2;
        });
        System.out.println("ready");
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L; System.nanoTime() < end;
             Thread.sleep(20))
            Thread.getAllStackTraces();
    }
}
