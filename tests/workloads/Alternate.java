import java.io.File;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;

/** Two methods take turns to fault in a page. Usage: Alternate FAULTS. */
public class Alternate {
    /** Pages may be as large as 64 KiB. */
    static final int PAGE_SHIFT = 16;

    static void even(MappedByteBuffer pages, int page) { pages.put(page << PAGE_SHIFT, (byte)1); }

    static void odd(MappedByteBuffer pages, int page) { pages.put(page << PAGE_SHIFT, (byte)1); }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        File file = File.createTempFile("pages", null);
        try (RandomAccessFile pages = new RandomAccessFile(file, "rw")) {
            file.delete();
            pages.setLength((long)count << PAGE_SHIFT);
            MappedByteBuffer mapped = pages.getChannel().map(FileChannel.MapMode.PRIVATE, 0, pages.length());
            Thread.sleep(300);
            for (int page = 0; page < count; page += 2) {
                even(mapped, page);
                odd(mapped, page + 1);
            }
            Thread.sleep(200);
        }
    }
}
