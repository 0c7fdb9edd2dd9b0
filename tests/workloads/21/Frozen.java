/**
 * A virtual thread allocates in leaf() under exactly DEPTH frames of down(), which collections have split into five
 * chunks. Usage: Frozen DEPTH.
 */
public class Frozen {
    static volatile Object sink;
    static int depth;

    static void leaf() {
        for (int i = 0; i < 3000; i++)
            sink = new byte[1000];
    }

    static int down(int left) {
        if (left % (depth / 5) == 0) {
            Thread.yield();
            System.gc();
        }
        if (left > 1)
            return down(left - 1) + 1;
        for (int i = 0; i < 1500; i++) {
            Thread.yield();
            leaf();
        }
        return 0;
    }

    public static void main(String[] args) throws Exception {
        depth = Integer.parseInt(args[0]);
        Thread.startVirtualThread(() -> {
            while (true)
                down(depth);
        });
        System.out.println("ready");
        Thread.sleep(600000);
    }
}
