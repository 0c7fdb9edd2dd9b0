import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Makes exceptions in many ways, and prints the JVM's own trace of each. Usage: Throws SECONDS [virtual]. */
@SuppressWarnings("serial")
public class Throws {
    static class Once extends RuntimeException {
        @Override
        public synchronized Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static class Twice extends Once {
        Twice() { this(0); }

        Twice(int unused) {}

        @Override
        public synchronized Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static class Unrelated {
        final Throwable made = new IllegalStateException();

        Throwable fillInStackTrace() { return new UnsupportedOperationException(); }
    }

    /** Its constructor is one of a Throwable, but not of the one that it makes. */
    static class Sibling extends Exception {
        final Throwable made = new ArithmeticException();

        Sibling() { super(null, null, false, false); }
    }

    static final Unrelated UNRELATED = new Unrelated();
    static final Throwable REUSED = new Error();
    static final int[] EMPTY = {};

    public static Throwable make() { return new IllegalArgumentException(); }

    static Throwable implicit() {
        try {
            return new Error("" + EMPTY[0]);
        } catch (ArrayIndexOutOfBoundsException e) {
            return e;
        }
    }

    static Throwable[] makeAll(java.lang.reflect.Method method, java.lang.invoke.MethodHandle handle) throws Throwable {
        Callable<Throwable> lambda = () -> new SecurityException();
        return new Throwable[] {make(),
                                new Twice(),
                                new Unrelated().made,
                                UNRELATED.fillInStackTrace(),
                                new Sibling().made,
                                REUSED.fillInStackTrace(),
                                implicit(),
                                lambda.call(),
                                (Throwable)method.invoke(null),
                                (Throwable)handle.invokeExact()};
    }

    static String collapse(Throwable made) {
        StringBuilder line = new StringBuilder(made.getClass().getName());
        for (StackTraceElement frame : made.getStackTrace()) {
            String number = frame.getLineNumber() > 0 ? ":" + frame.getLineNumber() : "";
            line.insert(0, frame.getClassName().replace('.', '/') + "." + frame.getMethodName() + number + ";");
        }
        return line.toString();
    }

    static Void work() throws Exception {
        java.lang.reflect.Method method = Throws.class.getMethod("make");
        java.lang.invoke.MethodHandle handle =
            MethodHandles.lookup().findStatic(Throws.class, "make", MethodType.methodType(Throwable.class));
        try {
            for (int round = 0;; round++) {
                Throwable[] made = makeAll(method, handle);
                if (round == 400) {
                    TreeSet<String> traces = new TreeSet<>();
                    Arrays.stream(made).forEach(each -> traces.add(collapse(each)));
                    traces.forEach(System.out::println);
                    System.out.println("ready");
                }
                // The first rounds after that are interpreted, and the later ones compiled.
                if (round > 400 && (round < 600 || round % 50 == 0))
                    Thread.sleep(1);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService executor =
            args.length > 1 ? (ExecutorService)Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)
                            : Executors.newSingleThreadExecutor();
        executor.submit(Throws::work);
        Thread.sleep(Long.parseLong(args[0]) * 1000);
        System.exit(0);
    }
}
