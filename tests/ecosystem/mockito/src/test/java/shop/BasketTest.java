package shop;

import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;

import java.util.*;
import org.junit.jupiter.api.*;

class BasketTest {
    static final Basket BASKET = new Basket(List.of("bread", "honey"));

    @BeforeAll
    static void compileTheRealMethods() {
        for (int i = 0; i < 100_000; i++) {
            assertEquals(12, BASKET.total());
        }
    }

    @Test
    void finalClass() {
        Prices prices = mock(Prices.class);
        when(prices.of("bread")).thenReturn(50);
        assertEquals(60, BASKET.total(prices));
        verify(prices).of("honey");
    }

    @Test
    void staticMethod() {
        try (var prices = mockStatic(Prices.class)) {
            prices.when(() -> Prices.tax(10)).thenReturn(90);
            assertEquals(100, BASKET.total());
        }
        assertEquals(12, BASKET.total());
    }

    @Test
    void construction() {
        try (var made = mockConstruction(Prices.class, (prices, context) -> when(prices.of(any())).thenReturn(10))) {
            assertEquals(24, BASKET.total());
            assertEquals(1, made.constructed().size());
        }
    }

    @Test
    void spyOnTheLibrary() {
        List<String> items = spy(new ArrayList<>(List.of("tea")));
        doReturn(7).when(items).size();
        assertEquals("tea 7", items.get(0) + " " + items.size());
    }

    @Test
    void staticMethodOfTheLibrary() {
        try (var identifiers = mockStatic(UUID.class)) {
            assertNull(UUID.randomUUID());
            identifiers.verify(UUID::randomUUID);
        }
    }
}
