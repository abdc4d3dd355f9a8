package io.cdcwriter.testkit;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * Gives each test a database of its own on the {@linkplain ClickHouseServer#shared() shared
 * server}, and drops it afterwards. A {@link TestDatabase} parameter is the same in the
 * constructor, in {@code @BeforeEach} and in the test. One given to {@code @BeforeAll} is another,
 * which lasts for the class.
 */
public final class ClickHouseExtension implements ParameterResolver, ExecutionCondition {
  private static final ExtensionContext.Namespace NAMESPACE =
      ExtensionContext.Namespace.create(ClickHouseExtension.class);

  public ClickHouseExtension() {}

  @Override
  public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
    return ExtensionContextScope.TEST_METHOD;
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == TestDatabase.class;
  }

  @Override
  public TestDatabase resolveParameter(ParameterContext parameter, ExtensionContext context) {
    // Stores inherit from their parents, so the key keeps a class's database from its tests.
    return context
        .getStore(NAMESPACE)
        .getOrComputeIfAbsent(
            context.getUniqueId(),
            id -> ClickHouseServer.shared().createDatabase(),
            TestDatabase.class);
  }

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    List<Feature> missing =
        AnnotationSupport.findAnnotation(context.getElement(), Requires.class).stream()
            .flatMap(requires -> Arrays.stream(requires.value()))
            .filter(feature -> !ClickHouseServer.shared().has(feature))
            .toList();
    return missing.isEmpty()
        ? ConditionEvaluationResult.enabled("This ClickHouse has what the test requires")
        : ConditionEvaluationResult.disabled("This ClickHouse lacks " + missing);
  }
}
