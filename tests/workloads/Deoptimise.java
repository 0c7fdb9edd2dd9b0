import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/**
 * Has its compiled frames thrown away again and again: by uncommon traps, and by a call site that changes under a
 * deep recursion. The JVM gives up recompiling unless it runs with -XX:PerMethodRecompilationCutoff=-1
 * -XX:PerBytecodeRecompilationCutoff=-1.
 */
public class Deoptimise {
    static final MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle constant = site.dynamicInvoker();
    static volatile int sink;

    static int bottom(int change) {
        if (change != 0)
            site.setTarget(MethodHandles.constant(int.class, change));
        return change;
    }

    static int inlined(int depth, int change) throws Throwable {
        return (depth == 0 ? bottom(change) : descend(depth - 1, change)) + (int)constant.invokeExact();
    }

    static int descend(int depth, int change) throws Throwable { return inlined(depth, change) + 1; }

    /** Long enough to be compiled while it runs. */
    static int loop() throws Throwable {
        int sum = 0;
        for (int i = 0; i < 100000; i++)
            sum += (int)constant.invokeExact() + i;
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        int depth = args.length > 1 ? Integer.parseInt(args[1]) : 1500;
        System.out.println("ready");
        for (int n = 1; System.nanoTime() < end; n++) {
            for (int i = 0; i < 1000; i++)
                sink = descend(20, 0);
            sink = loop() + descend(depth, n);
        }
    }
}
