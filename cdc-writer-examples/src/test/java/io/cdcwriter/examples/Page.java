package io.cdcwriter.examples;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.commonmark.node.AbstractVisitor;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.IndentedCodeBlock;
import org.commonmark.node.Link;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;

/** The parts of a Markdown file that {@link ManualTest} checks. */
record Page(List<Block> blocks, List<String> links, List<String> anchors) {
  record Block(String language, String text) {}

  static Page read(Path file) throws IOException {
    Page page = new Page(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    Parser.builder()
        .build()
        .parse(Files.readString(file))
        .accept(
            new AbstractVisitor() {
              @Override
              public void visit(FencedCodeBlock block) {
                page.blocks.add(new Block(block.getInfo(), block.getLiteral()));
              }

              @Override
              public void visit(IndentedCodeBlock block) {
                page.blocks.add(new Block("", block.getLiteral()));
              }

              @Override
              public void visit(Link link) {
                page.links.add(link.getDestination());
              }

              @Override
              public void visit(Heading heading) {
                page.anchors.add(anchor(heading));
              }
            });
    return page;
  }

  /** Names a heading as GitHub does. */
  private static String anchor(Heading heading) {
    // The renderer puts quotes around code, and they go with the other punctuation.
    String title = TextContentRenderer.builder().build().render(heading).strip();
    return title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
  }
}
