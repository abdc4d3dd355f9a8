package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.TableOptions;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.VersionFunction;
import io.cdcwriter.connect.internal.event.Placeholder;
import io.cdcwriter.connect.internal.position.Epochs;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the builder of a Debezium writer, or the sink's settings, have chosen. */
public record MirrorSettings(
    String database,
    Function<SourceTable, @Nullable String> tableNames,
    BiConsumer<String, TableOptions> tableOptions,
    @Nullable VersionFunction versions,
    Epochs epochs,
    Placeholder placeholder,
    boolean sweep,
    boolean appendKeyless) {}
