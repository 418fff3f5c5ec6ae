import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.cbor.CBORFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.module.blackbird.BlackbirdModule;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

public class Binding {
    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
    @JsonSubTypes({@JsonSubTypes.Type(Card.class), @JsonSubTypes.Type(Cash.class)})
    public sealed interface Payment {}

    public record Card(String holder, long number) implements Payment {}

    public record Cash(BigDecimal amount) implements Payment {}

    @JsonPropertyOrder(alphabetic = true)
    public static class Order {
        private int id;
        public List<Payment> payments;

        public int getId() {
            return id;
        }

        public void setId(int id) {
            this.id = id;
        }
    }

    static Order order(int id) {
        Order order = new Order();
        order.setId(id);
        order.payments = List.of(new Card("Zoë " + id, id * 1_000_003L), new Cash(BigDecimal.valueOf(id, 2)));
        return order;
    }

    public static void main(String[] args) throws Exception {
        List<Order> orders = IntStream.range(0, 5000).mapToObj(Binding::order).toList();
        for (JsonFactory format : List.of(new JsonFactory(), new YAMLFactory(), new CBORFactory())) {
            ObjectMapper mapper = new ObjectMapper(format).registerModule(new BlackbirdModule());
            byte[] bytes = mapper.writeValueAsBytes(orders);
            Order last = mapper.readValue(bytes, new TypeReference<List<Order>>() {}).get(4999);
            System.out.println(format.getFormatName() + " " + Arrays.hashCode(bytes) + " " + last.id + last.payments);
        }
        try {
            new ObjectMapper().readValue("{\"payments\": [{\"@type\": \"Cheque\"}]}", Order.class);
        } catch (JsonMappingException e) {
            System.out.println(e.getMessage());
        }
    }
}
