import java.io.IOException;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.FuzzyQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Indexes generated text with Lucene and searches it. Usage: LuceneLoad SECONDS. */
public class LuceneLoad {
    static final Random random = new Random(1);
    static volatile long sink;

    static String word() { return Integer.toString((int)Math.pow(50000, random.nextDouble()) * 7919, 36); }

    static void index(IndexWriter writer) throws IOException {
        for (int i = 0; i < 500; i++) {
            StringBuilder text = new StringBuilder();
            for (int j = 0; j < 100; j++)
                text.append(word()).append(' ');
            Document document = new Document();
            document.add(new TextField("body", text.toString(), Field.Store.YES));
            writer.addDocument(document);
        }
    }

    static void search(IndexWriter writer) throws IOException {
        try (DirectoryReader reader = DirectoryReader.open(writer)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            for (int i = 0; i < 20; i++) {
                sink += searcher.search(new PhraseQuery(3, "body", word(), word()), 10).totalHits.value;
                sink += searcher.search(new FuzzyQuery(new Term("body", word())), 10).totalHits.value;
            }
        }
    }

    public static void main(String[] args) throws IOException {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000L;
        try (IndexWriter writer =
                 new IndexWriter(new ByteBuffersDirectory(), new IndexWriterConfig(new StandardAnalyzer()))) {
            System.out.println("ready");
            while (System.nanoTime() < end) {
                index(writer);
                search(writer);
            }
        }
    }
}
