/** The format of dead letters, and the file and the table that keep them. */
@NullMarked
package io.cdcwriter.internal.deadletter;

import org.jspecify.annotations.NullMarked;
