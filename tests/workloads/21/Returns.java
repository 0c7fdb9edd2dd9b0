/** Spins behind invokedynamic with each kind of result, since each has its own return entry. Usage: Returns SECONDS. */
public class Returns {
    record Key(Object part) {}

    static final class Slow {
        @Override
        public int hashCode() {
            return spin();
        }

        @Override
        public boolean equals(Object other) {
            return spin() == 0;
        }

        @Override
        public String toString() {
            return spin() == 0 ? "even" : "odd";
        }
    }

    static int spin() {
        int value = 0;
        for (int i = 0; i < 10_000; i++)
            value += i;
        return value;
    }

    public static void main(String[] args) {
        Key first = new Key(new Slow()), second = new Key(new Slow());
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        for (int n = 0; System.nanoTime() < end; n++) {
            first.hashCode();
            first.equals(second);
            first.toString();
            if (n == 10)
                System.out.println("ready");
        }
    }
}
