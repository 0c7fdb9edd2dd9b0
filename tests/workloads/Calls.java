import java.io.FileInputStream;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.zip.Deflater;

/** Makes a known number of system calls, page faults and calls of a library. Usage: Calls COUNT [READS]. */
public class Calls {
    static void read(int count) throws Exception {
        try (FileInputStream zeros = new FileInputStream("/dev/zero")) {
            for (int i = 0; i < count; i++)
                zeros.read();
        }
    }

    /** Pages may be as large as 64 KiB. */
    static void touch(MappedByteBuffer pages, int count) {
        for (int i = 0; i < count; i++)
            pages.put(i << 16, (byte)1);
    }

    /** Each takes its first block from calloc. */
    static void compress(int count) {
        for (int i = 0; i < count; i++)
            new Deflater().end();
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        java.io.File file = java.io.File.createTempFile("pages", null);
        try (RandomAccessFile pages = new RandomAccessFile(file, "rw")) {
            file.delete();
            pages.setLength((long)count << 16);
            MappedByteBuffer mapped = pages.getChannel().map(FileChannel.MapMode.PRIVATE, 0, pages.length());
            Thread.sleep(300);
            read(Integer.parseInt(args[args.length - 1]));
            touch(mapped, count);
            compress(count);
            Thread.sleep(200);
        }
    }
}
