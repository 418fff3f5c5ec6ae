import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The cost of a program's first lambdas, streams and string concatenation. */
public class Streams {
    record Word(String text, int length) {}

    public static void main(String[] args) {
        List.of("the quick brown fox jumps over the lazy dog".split(" ")).stream()
                .distinct()
                .map(text -> new Word(text, text.length()))
                .filter(word -> word.length() > 2)
                .collect(Collectors.groupingBy(Word::length, TreeMap::new, Collectors.toList()))
                .forEach((length, words) -> System.out.println(length + ": " + words));
    }
}
