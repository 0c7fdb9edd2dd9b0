import java.util.SplittableRandom;

/**
 * Computes at the end of a random path each time, so that nearly every sample has a stack of its own. Usage: Branches
 * SECONDS.
 */
public class Branches {
    static volatile long sink;

    static void left(long path, int depth) { go(path, depth); }

    static void right(long path, int depth) { go(path, depth); }

    static void go(long path, int depth) {
        if (depth == 0)
            sink++;
        else if ((path >> depth & 1) == 0)
            left(path, depth - 1);
        else
            right(path, depth - 1);
    }

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        System.out.println("ready");
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L; System.nanoTime() < end;)
            go(random.nextLong(), 60);
    }
}
