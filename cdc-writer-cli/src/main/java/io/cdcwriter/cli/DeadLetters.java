package io.cdcwriter.cli;

import picocli.CommandLine.Command;

/** Groups the commands for dead letters. */
@Command(
    name = "dead-letters",
    synopsisSubcommandLabel = "COMMAND",
    description = "List or replay the bad rows that a writer has saved.")
final class DeadLetters {}
