/** What the server says about tables, and how long that is believed. */
@NullMarked
package io.cdcwriter.internal.schema;

import org.jspecify.annotations.NullMarked;
