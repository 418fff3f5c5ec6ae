import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;

public class Search {
    static final String[] WORDS = "running runs heap heaps stack frames pools constant loaded loading method area".split(" ");

    static void add(IndexWriter writer, int id) {
        Random random = new Random(id);
        String text = random.ints(5 + id % 20, 0, WORDS.length * 40)
                .mapToObj(i -> i < WORDS.length ? WORDS[i] : "w" + i).collect(Collectors.joining(" "));
        try {
            writer.addDocument(List.of(new TextField("text", text, Field.Store.YES), new IntField("id", id, Field.Store.YES)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        var directory = new MMapDirectory(Path.of("index"));
        try (var writer = new IndexWriter(directory, new IndexWriterConfig(new EnglishAnalyzer()).setMaxBufferedDocs(2000))) {
            new ForkJoinPool(4).submit(() -> IntStream.range(0, 40_000).parallel().forEach(id -> add(writer, id))).get();
            writer.deleteDocuments(IntField.newRangeQuery("id", 1000, 1999));
            writer.forceMerge(1);
        }
        try (var reader = DirectoryReader.open(directory)) {
            var searcher = new IndexSearcher(reader);
            var order = new Sort(SortField.FIELD_SCORE, new SortedNumericSortField("id", SortField.Type.INT));
            for (String text : List.of("run", "heap AND stack", "\"constant pool\"~3", "lod~1", "w12* -frame")) {
                Query query = new QueryParser("text", new EnglishAnalyzer()).parse(text);
                System.out.println(query + ": " + searcher.count(query));
                for (ScoreDoc hit : searcher.search(query, 3, order, true).scoreDocs) {
                    System.out.println("  " + hit.score + " " + searcher.storedFields().document(hit.doc).get("id"));
                }
            }
        }
        try (var check = new CheckIndex(directory)) {
            System.out.println("clean: " + check.checkIndex().clean);
        }
    }
}
