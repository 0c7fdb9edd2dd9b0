import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Computes for a second, and then becomes another program. Usage: Replaced UNUSED COMMAND... */
public class Replaced {
    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        System.out.println("ready");
        for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end;)
            continue;

        Arena arena = Arena.global();
        MemorySegment arguments = arena.allocate(ValueLayout.ADDRESS, args.length);
        for (int i = 1; i < args.length; i++)
            arguments.setAtIndex(ValueLayout.ADDRESS, i - 1, arena.allocateFrom(args[i]));
        Linker linker = Linker.nativeLinker();
        linker
            .downcallHandle(linker.defaultLookup().find("execv").orElseThrow(),
                            FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.ADDRESS))
            .invokeExact(arena.allocateFrom(args[1]), arguments);
    }
}
