import java.util.function.LongUnaryOperator;

/** The class that Churn copies. */
public class Hot000000 implements LongUnaryOperator {
    long inner000000(long x) {
        for (int i = 0; i < 100; i++)
            x = x * 31 + (x >>> 7);
        return x;
    }

    long outer000000(long x, int depth) { return depth == 0 ? inner000000(x) : outer000000(x, depth - 1) + 1; }

    @Override
    public long applyAsLong(long x) {
        return outer000000(x, 6);
    }
}
