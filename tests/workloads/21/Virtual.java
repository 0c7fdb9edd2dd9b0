import java.util.concurrent.locks.LockSupport;

/**
 * Virtual threads that yield DEPTH frames deep and compute after each yield, so that most of their frames are frozen.
 * Each goes down one of two paths in turn, and its leaf says which, while garbage keeps the collector moving the
 * chunks. Usage: Virtual SECONDS DEPTH [pinned]. A pinned one sleeps on its carrier for good.
 */
public class Virtual {
    static volatile long sink;
    static volatile Object garbage;
    static boolean pins;

    static void compute() {
        long x = sink;
        for (int i = 0; i < 20000; i++) {
            x = x * 6364136223846793005L + 1;
            if (i % 2000 == 0)
                garbage = new byte[4096];
        }
        sink = x;
    }

    static void leftLeaf() {
        compute();
        if (pins) {
            synchronized (Thread.currentThread()) { LockSupport.parkNanos(Long.MAX_VALUE / 2); }
        }
    }

    static void rightLeaf() { compute(); }

    static int left(int depth) {
        if (depth > 1)
            return left(depth - 1) + 1;
        Thread.yield();
        leftLeaf();
        return 0;
    }

    static int right(int depth) {
        if (depth > 1)
            return right(depth - 1) + 1;
        Thread.yield();
        rightLeaf();
        return 0;
    }

    static void alternate(int depth) {
        while (true)
            sink += left(depth) + right(depth);
    }

    public static void main(String[] args) throws InterruptedException {
        int depth = Integer.parseInt(args[1]);
        pins = args.length > 2;
        for (int i = 0; i < 8; i++)
            Thread.ofVirtual().start(() -> alternate(depth));
        System.out.println("ready");
        Thread.sleep(1000 * Long.parseLong(args[0]));
    }
}
