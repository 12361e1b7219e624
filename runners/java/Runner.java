import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.data.message.ChatMessageDeserializer;
import dev.langchain4j.data.message.ChatMessageSerializer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Loads each line with LangChain4j and writes it back. The protocol is in specs/runner-protocol.md. */
public class Runner {
    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String reply;
            try {
                reply = ChatMessageSerializer.messagesToJson(ChatMessageDeserializer.messagesFromJson(line));
            } catch (RuntimeException error) {
                reply = "error: " + error.toString().replaceAll("\\s+", " ");
            }
            System.out.println(ascii(reply));
        }
    }

    /** Jackson and Gson leave half an emoji unescaped, and any encoder would turn it into "?". */
    static String ascii(String json) {
        StringBuilder escaped = new StringBuilder();
        for (char unit : json.toCharArray()) {
            escaped.append(unit < 128 ? String.valueOf(unit) : String.format("\\u%04x", (int) unit));
        }
        return escaped.toString();
    }
}
