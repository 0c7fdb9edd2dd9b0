import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Sorts with libc's qsort and a Java comparator, and calls strlen without a thread transition. */
@SuppressWarnings("restricted")
public class Foreign {
    static final Linker linker = Linker.nativeLinker();
    static final FunctionDescriptor COMPARE =
        FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS.withTargetLayout(ValueLayout.JAVA_INT),
                              ValueLayout.ADDRESS.withTargetLayout(ValueLayout.JAVA_INT));
    static final MethodHandle qsort =
        linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                              FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG,
                                                        ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));
    static final MethodHandle strlen = linker.downcallHandle(
        linker.defaultLookup().find("strlen").get(), FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.ADDRESS),
        Linker.Option.critical(false));
    static volatile long sink;

    static int compare(MemorySegment a, MemorySegment b) {
        for (long i = 0; i < 50 + (sink & 1); i++)
            sink++;
        return Integer.compare(a.get(ValueLayout.JAVA_INT, 0), b.get(ValueLayout.JAVA_INT, 0));
    }

    static void sort(MemorySegment numbers, MemorySegment comparator) throws Throwable {
        for (int i = 0; i < 256; i++)
            numbers.setAtIndex(ValueLayout.JAVA_INT, i, i * 7919 % 256);
        qsort.invokeExact(numbers, 256L, 4L, comparator);
    }

    static void measure(MemorySegment text) throws Throwable {
        for (int i = 0; i < 2000; i++)
            sink += (long)strlen.invokeExact(text);
    }

    public static void main(String[] args) throws Throwable {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        Arena arena = Arena.global();
        MemorySegment comparator = linker.upcallStub(
            MethodHandles.lookup().findStatic(Foreign.class, "compare", COMPARE.toMethodType()), COMPARE, arena);
        MemorySegment numbers = arena.allocate(ValueLayout.JAVA_INT, 256), text = arena.allocateFrom("x".repeat(8000));
        System.out.println("ready");
        while (System.nanoTime() < end) {
            sort(numbers, comparator);
            measure(text);
        }
    }
}
