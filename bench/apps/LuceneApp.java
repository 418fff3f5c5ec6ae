import java.io.IOException;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Lucene indexes documents in memory and answers ranked queries. */
public class LuceneApp {
    public static void main(String[] args) throws IOException {
        int documents = Integer.parseInt(args[0]);
        Corpus corpus = new Corpus();
        Directory directory = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer())
                .setMergeScheduler(new SerialMergeScheduler())
                .setMaxBufferedDocs(documents / 4);
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (int i = 0; i < documents; i++) {
                Document document = new Document();
                document.add(new TextField("title", corpus.words(5), Field.Store.YES));
                document.add(new TextField("body", corpus.words(80), Field.Store.NO));
                document.add(new IntPoint("year", 1900 + corpus.below(120)));
                writer.addDocument(document);
            }
            writer.forceMerge(1);
        }
        long total = 0;
        try (DirectoryReader reader = DirectoryReader.open(directory)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            for (int i = 0; i < documents / 20; i++) {
                Query query = new BooleanQuery.Builder()
                        .add(new PhraseQuery("body", corpus.word(), corpus.word()), Occur.SHOULD)
                        .add(new TermQuery(new Term("title", corpus.word())), Occur.SHOULD)
                        .add(IntPoint.newRangeQuery("year", 1900 + corpus.below(100), 2020), Occur.FILTER)
                        .build();
                for (ScoreDoc hit : searcher.search(query, 5).scoreDocs) {
                    total = total * 31 + searcher.doc(hit.doc).get("title").hashCode();
                }
            }
        }
        System.out.println(total);
    }
}
