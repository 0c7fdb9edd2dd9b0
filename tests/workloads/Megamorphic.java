import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/**
 * Calls tiny methods in every way there is, so that most time goes to dispatch stubs, prologues and epilogues.
 * Run with -XX:CompileCommand=exclude,Megamorphic::interpreted to add the adapters.
 */
public class Megamorphic {
    interface Shape {
        int sides(int x);
    }
    abstract static class Base implements Shape { abstract int corners(int x); }
    static class A extends Base {
        public int sides(int x) { return x + 1; }
        int corners(int x) { return x ^ 1; }
    }
    static class B extends Base {
        public int sides(int x) { return x + 2; }
        int corners(int x) { return x ^ 2; }
    }
    static class C extends Base {
        public int sides(int x) { return x + 3; }
        int corners(int x) { return x ^ 3; }
    }
    static class D extends Base {
        public int sides(int x) { return x + 4; }
        synchronized int corners(int x) { return x ^ 4; }
    }

    static final Base[] bases = {new A(), new B(), new C(), new D()};
    static final Shape[] shapes = {bases[0], bases[1], bases[2], x -> x * 5};
    static MethodHandle handle; // not final, so that calls go through the linkers
    static volatile int sink;

    static int throughVtable(int x) {
        for (int i = 0; i < 1000; i++)
            x = bases[i & 3].corners(x);
        return x;
    }

    static int throughItable(int x) {
        for (int i = 0; i < 1000; i++)
            x = shapes[i & 3].sides(x);
        return x;
    }

    static int throughHandle(int x) throws Throwable {
        for (int i = 0; i < 300; i++)
            x = (int)handle.invokeExact(shapes[i & 3], x);
        return x;
    }

    static int throughReflection(Method method, int x) throws Exception {
        for (int i = 0; i < 50; i++)
            x = (Integer)method.invoke(shapes[i & 3], x);
        return x;
    }

    static long compiled(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
        return a + b + c + d + e + f + g + h + i + j;
    }

    static long interpreted(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
        return compiled(j, i, h, g, f, e, d, c, b, a);
    }

    static int throughAdapters(long x) {
        for (int i = 0; i < 200; i++)
            x = interpreted(x, 1, 2, 3, 4, 5, 6, 7, 8, i);
        return (int)x;
    }

    static int throughWrapper(int x) {
        for (int i = 0; i < 100; i++)
            x += Runtime.getRuntime().maxMemory() > 0 ? 1 : 0;
        return x;
    }

    public static void main(String[] args) throws Throwable {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        Method method = Shape.class.getMethod("sides", int.class);
        handle = MethodHandles.lookup().findVirtual(Shape.class, "sides", MethodType.methodType(int.class, int.class));
        System.out.println("ready");
        while (System.nanoTime() < end)
            sink = throughWrapper(
                throughAdapters(throughReflection(method, throughHandle(throughItable(throughVtable(sink))))));
    }
}
