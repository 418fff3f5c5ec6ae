# title: Spring Boot 3.5 serves HTTPS from Tomcat, with Hibernate, H2 and Jackson
# needs: org.springframework.boot:spring-boot-starter-web:3.5.16
# needs: org.springframework.boot:spring-boot-starter-data-jpa:3.5.16 com.h2database:h2:2.3.232

keytool -genkeypair -keyalg EC -dname CN=shop -ext san=ip:127.0.0.1 -keystore keys.p12 -storepass throwaway
keytool -exportcert -keystore keys.p12 -storepass throwaway |
  keytool -importcert -noprompt -keystore trusted.p12 -storepass throwaway
javac -parameters -proc:none -cp "$JARS/*" -d classes Shop.java
java -Djavax.net.ssl.trustStore="$PWD/trusted.p12" -Djavax.net.ssl.trustStorePassword=throwaway \
  -cp "classes:$JARS/*" shop.Shop \
  --server.address=127.0.0.1 --server.port=0 --server.ssl.key-store=keys.p12 --server.ssl.key-store-password=throwaway >&2
cat answers.txt
