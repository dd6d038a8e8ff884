// Lucene, driven for side-by-side figures.
//   LucenePeer index DIR CORPUS
//   LucenePeer search DIR QUERIES K REPEATS        K = 0 counts the matches
import com.fasterxml.jackson.databind.*;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

public class LucenePeer {
  public static void main(String[] a) throws Exception {
    var json = new ObjectMapper();
    var analyzer = new StandardAnalyzer(CharArraySet.EMPTY_SET);
    var dir = new MMapDirectory(Path.of(a[1]));
    if (a[0].equals("index")) {
      long start = System.nanoTime();
      try (var w = new IndexWriter(dir, new IndexWriterConfig(analyzer).setRAMBufferSizeMB(256));
           var lines = Files.newBufferedReader(Path.of(a[2]))) {
        for (String line; (line = lines.readLine()) != null; ) {
          var v = json.readTree(line);
          var d = new Document();
          d.add(new StringField("id", v.get("id").asText(), Field.Store.YES));
          d.add(new TextField("text", v.get("text").asText(), Field.Store.NO));
          w.addDocument(d);
        }
        w.commit();
        double committed = (System.nanoTime() - start) / 1e9;
        w.forceMerge(1);
        w.commit();
        System.out.printf("{\"version\":\"%s\",\"commit_s\":%.2f,\"merged_s\":%.2f}%n",
            org.apache.lucene.util.Version.LATEST, committed, (System.nanoTime() - start) / 1e9);
      }
      return;
    }
    var searcher = new IndexSearcher(DirectoryReader.open(dir));
    searcher.setQueryCache(null);
    var parser = new QueryParser("text", analyzer);
    int k = Integer.parseInt(a[3]);
    var queries = new ArrayList<JsonNode>();
    for (var line : Files.readAllLines(Path.of(a[2]))) queries.add(json.readTree(line));
    var out = new StringBuilder();
    for (int r = Integer.parseInt(a[4]); r > 0; r--) {
      for (var q : queries) {
        long start = System.nanoTime();
        var query = parser.parse(q.get("text").asText());
        int hits = k == 0 ? searcher.count(query)
            : searcher.search(query, new TopScoreDocCollectorManager(k, k)).scoreDocs.length;
        double micros = (System.nanoTime() - start) / 1e3;
        out.append("{\"query_id\":" + q.get("id") + ",\"took_us\":" + micros + ",\"total\":" + hits + "}\n");
      }
    }
    System.out.print(out);
  }
}
