import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Jackson binds objects to JSON and back, and reads the same JSON as a tree. */
public class JacksonApp {
    public enum Status { DRAFT, PUBLISHED, WITHDRAWN }

    public record Comment(String author, String text, int votes) {}

    public static class Article {
        public long id;
        public String title;
        public Status status;
        public double rating;
        public Map<String, Integer> views;
        public List<Comment> comments = new ArrayList<>();
    }

    public static void main(String[] args) throws IOException {
        Corpus corpus = new Corpus();
        List<Article> articles = new ArrayList<>();
        for (int id = 0; id < 2000; id++) {
            Article article = new Article();
            article.id = id * 1_000_003L;
            article.title = corpus.words(6);
            article.status = Status.values()[corpus.below(3)];
            article.rating = corpus.below(40) / 8.0;
            article.views = Map.of(corpus.word(), corpus.below(10_000));
            for (int i = corpus.below(8); i > 0; i--) {
                article.comments.add(new Comment(corpus.word(), corpus.words(12), corpus.below(100)));
            }
            articles.add(article);
        }
        ObjectMapper mapper = new ObjectMapper();
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            byte[] json = mapper.writeValueAsBytes(articles);
            articles = mapper.readValue(json, new TypeReference<List<Article>>() {});
            articles.get(round).comments.clear();
            JsonNode tree = mapper.readTree(json);
            total += tree.findValues("votes").stream().mapToInt(JsonNode::asInt).sum();
            total += tree.toPrettyString().hashCode();
        }
        System.out.println(total);
    }
}
