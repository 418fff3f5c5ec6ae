<!-- Groovy. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>siphon</groupId>
  <artifactId>groovy</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.groovy</groupId>
      <artifactId>groovy</artifactId>
      <version>5.1.3</version>
    </dependency>
  </dependencies>
  <build>
    <defaultGoal>org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies</defaultGoal>
  </build>
</project>
