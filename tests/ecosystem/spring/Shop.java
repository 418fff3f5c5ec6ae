package shop;

import jakarta.persistence.*;
import java.io.PrintWriter;
import java.net.URI;
import java.net.http.*;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;

@Entity
class Item {
    @Id @GeneratedValue public Long id;
    public String name;
    public int price;
}

interface Items extends JpaRepository<Item, Long> {
    List<Item> findTop3ByPriceLessThanOrderByPriceDescIdAsc(int limit);
}

@RestController
class Counter {
    private final Items items;

    Counter(Items items) {
        this.items = items;
    }

    @PostMapping("/items")
    @Transactional
    public Item add(@RequestBody Item item) {
        return items.save(item);
    }

    @GetMapping("/items/below/{limit}")
    public List<Item> below(@PathVariable int limit) {
        return items.findTop3ByPriceLessThanOrderByPriceDescIdAsc(limit);
    }
}

@SpringBootApplication
public class Shop {
    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class, args); var answers = new PrintWriter("answers.txt")) {
            var items = "https://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/items";
            var client = HttpClient.newHttpClient();
            for (int i = 0; i < 100; i++) {
                var body = HttpRequest.BodyPublishers.ofString("{\"name\": \"item %d\", \"price\": %d}".formatted(i, i * 37 % 50));
                var add = HttpRequest.newBuilder(URI.create(items)).header("Content-Type", "application/json").POST(body);
                for (var request : List.of(add, HttpRequest.newBuilder(URI.create(items + "/below/" + i)))) {
                    var response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
                    answers.println(response.statusCode() + " " + response.body());
                }
            }
        }
    }
}
