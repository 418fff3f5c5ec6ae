import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.ApplicationPidFileWriter;
import org.springframework.boot.web.context.WebServerPortFileWriter;

/** Serves the shop of the ecosystem tests until it is terminated, and says in files where it is. */
public class Serve {
    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(shop.Shop.class);
        application.addListeners(new ApplicationPidFileWriter("pid"), new WebServerPortFileWriter("port"));
        application.run(args);
    }
}
