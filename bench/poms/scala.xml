<!-- The Scala compiler. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>siphon</groupId>
  <artifactId>scala</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala3-compiler_3</artifactId>
      <version>3.7.4</version>
    </dependency>
  </dependencies>
  <build>
    <defaultGoal>org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies</defaultGoal>
  </build>
</project>
