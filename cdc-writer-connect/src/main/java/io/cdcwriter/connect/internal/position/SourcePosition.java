package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import java.util.List;

/**
 * Where an event stands in its source's log.
 *
 * @param position the version with a step of zero, which neighbouring events may share
 * @param startupSnapshot whether this looks like a row of a snapshot that takes the place of the
 *     log before it. One that was asked for by a signal may cover only some rows, and leaves no
 *     gap. {@link SnapshotLog} settles the doubt.
 * @param origin MySQL's server id and GTID; empty for other sources
 */
public record SourcePosition(
    Version version, Version position, boolean startupSnapshot, List<String> origin) {}
