import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Strings: regular expressions over a log. */
public class Regexes {
    public static void main(String[] args) {
        Random random = new Random(1);
        StringBuilder lines = new StringBuilder();
        for (int i = 0; i < 2000; i++) {
            lines.append(String.format("2024-%02d-%02d %s user%d@example.org GET /shop/item%d.html took %dms%n",
                    1 + random.nextInt(12), 1 + random.nextInt(28), i % 7 == 0 ? "WARN" : "INFO", random.nextInt(500),
                    random.nextInt(9000), random.nextInt(2000)));
        }
        String log = lines.toString();
        List<Pattern> patterns = List.of(
                Pattern.compile("(\\d{4})-(\\d\\d)-(\\d\\d)"),
                Pattern.compile("([\\w.]+)@[a-z]+\\.(?:org|com)"),
                Pattern.compile("^.*?(WARN|ERROR).* (\\d{4,})ms$", Pattern.MULTILINE),
                Pattern.compile("(?:/(\\w+))+\\.HTML\\b", Pattern.CASE_INSENSITIVE));
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            for (Pattern pattern : patterns) {
                for (Matcher matcher = pattern.matcher(log); matcher.find(); ) {
                    total += matcher.start() + matcher.group(1).length();
                }
            }
        }
        System.out.println(total);
    }
}
