<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>siphon</groupId>
  <artifactId>ecosystem</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies><!-- dependencies --></dependencies>
  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <prependGroupId>true</prependGroupId>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
