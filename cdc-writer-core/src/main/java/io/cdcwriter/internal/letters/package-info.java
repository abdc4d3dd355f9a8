/** The format of dead letters, and the file and the table that keep them. */
@NullMarked
package io.cdcwriter.internal.letters;

import org.jspecify.annotations.NullMarked;
