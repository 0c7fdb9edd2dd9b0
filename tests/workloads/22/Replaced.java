import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.locks.LockSupport;

/** Computes for a second, and then becomes another program. Usage: Replaced UNUSED COMMAND... */
public class Replaced {
    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        // While exec ends these, the process's first thread is a zombie, and its memory cannot be read.
        for (int i = 0; i < 2000; i++)
            new Thread(LockSupport::park).start();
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
