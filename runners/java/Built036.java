import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.*;
import java.util.List;

/** Prints conversations made with the constructors that every release from 0.36.2 has: a name, a tab, JSON. */
public class Built036 {
    static final ToolExecutionRequest TIDE =
            ToolExecutionRequest.builder().id("c1").name("tide").arguments("{\"port\": \"Bod\u00f8\"}").build();

    static void print(String name, ChatMessage... messages) {
        System.out.println(name + "\t" + Runner.ascii(ChatMessageSerializer.messagesToJson(List.of(messages))));
    }

    public static void main(String[] arguments) {
        print("text",
                SystemMessage.from("Be brief."),
                UserMessage.from("ida", "Is 1 < 2 & \"so\"?\n\ud83c\udf0a"),
                AiMessage.from("Yes."));
        ToolExecutionRequest wind = ToolExecutionRequest.builder().id("c2").name("wind").arguments("{}").build();
        print("parallel-calls",
                AiMessage.from("Checking.", List.of(TIDE, wind)),
                ToolExecutionResultMessage.from(wind, "calm"),
                ToolExecutionResultMessage.from(TIDE, "low"));
        ToolExecutionRequest broken = ToolExecutionRequest.builder().id("c1").name("tide").arguments("{\"port\":").build();
        print("broken-arguments", AiMessage.from(broken));
        ToolExecutionRequest legacy = ToolExecutionRequest.builder().name("wind").arguments("{}").build();
        print("legacy-call", AiMessage.from(legacy), ToolExecutionResultMessage.from(legacy, "calm"));
        print("images", UserMessage.from(
                TextContent.from("Which pier?"),
                ImageContent.from("https://example.com/a.png", ImageContent.DetailLevel.HIGH),
                ImageContent.from("iVBORw0KGgo=", "image/png", ImageContent.DetailLevel.LOW)));
        print("audio-and-video", UserMessage.from(
                AudioContent.from("UklGRg==", "audio/wav"), VideoContent.from("https://example.com/a.mp4")));
        print("pdf", UserMessage.from(PdfFileContent.from("JVBERi0=", "application/pdf")));
    }
}
