// modes: default
import static support.Out.show;

import java.lang.management.ManagementFactory;
import java.util.TreeSet;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

/** Reads every attribute of the platform's beans through the server, as a metrics exporter does. */
public class ManagedServer {
    public static void main(String[] args) throws Exception {
        System.gc();
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        TreeSet<String> types = new TreeSet<>();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            types.add(name.getKeyProperty("type"));
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException refusal) {
                    types.add(attribute.getName() + " " + refusal.getCause().getClass().getSimpleName());
                }
            }
        }
        types.forEach(type -> show(type));
    }
}
