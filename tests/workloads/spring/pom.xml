<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that SpringLoad needs. deploy/dependencies.sh copies them into the cache. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hotwalk</groupId>
  <artifactId>spring-load</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
      <version>3.3.5</version>
    </dependency>
  </dependencies>
</project>
