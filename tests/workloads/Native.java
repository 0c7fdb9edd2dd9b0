/** Spends its time in native/jni.c, in the ways that are hard to walk. Usage: Native SECONDS DIRECTORY METHOD... */
public class Native {
    static String directory;
    static volatile long sink;

    static native void overUntouchedPages();

    static native void withoutUnwindTable();

    static native void withoutWayOut();

    static native void callingBack(int depth);

    static native void inPlugin(String path, String function);

    static void calledBack(int depth) {
        if (depth > 0)
            callingBack(depth - 1);
        else
            for (int i = 0; i < 100000; i++)
                sink++;
    }

    static void firstPlugin() { inPlugin(directory + "/libplugin_one.so", "plugin_one"); }

    static void secondPlugin() { inPlugin(directory + "/libplugin_two.so", "plugin_two"); }

    static void run(String method) {
        switch (method) {
        case "overUntouchedPages":
            overUntouchedPages();
            break;
        case "withoutUnwindTable":
            withoutUnwindTable();
            break;
        case "withoutWayOut":
            withoutWayOut();
            break;
        case "callingBack":
            callingBack(2);
            break;
        default:
            firstPlugin();
            secondPlugin();
        }
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        directory = args[1];
        System.load(directory + "/libjni.so");
        System.out.println("ready");
        while (System.nanoTime() < end)
            for (int i = 2; i < args.length; i++)
                run(args[i]);
    }
}
