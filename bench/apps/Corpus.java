import java.util.Random;

/** Seeded text in which, as in prose, a few words are common and most are rare. */
final class Corpus {
    private static final String[] SYLLABLES = "ka lo mi ren tu sha vel o dri nas pe qui tor ba e zun".split(" ");

    private final Random random = new Random(Integer.getInteger("seed", 1));

    int below(int bound) {
        return random.nextInt(bound);
    }

    String word() {
        StringBuilder word = new StringBuilder();
        for (int rank = 1 + below(2 << below(14)); rank > 0; rank /= SYLLABLES.length) {
            word.append(SYLLABLES[rank % SYLLABLES.length]);
        }
        return word.toString();
    }

    String words(int count) {
        StringBuilder text = new StringBuilder(word());
        for (int i = 1; i < count; i++) {
            text.append(' ').append(word());
        }
        return text.toString();
    }
}
