package words;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WordsTest {
    @ParameterizedTest
    @CsvSource({"a, 1", "a b a, 2"})
    void repeatsAreCounted(String text, int count) {
        assertEquals(count, Words.count(text.split(" ")).get("a"));
    }

    @Test
    void nullIsNoWord() {
        assertThrows(NullPointerException.class, () -> Words.count((String) null));
    }
}
