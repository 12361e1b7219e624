import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.ReplaceOptions;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.community.store.memory.chat.redis.RedisChatMemoryStore;
import dev.langchain4j.community.store.memory.chat.redis.StoreType;
import dev.langchain4j.data.message.*;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.store.memory.chat.ChatMemoryStore;
import java.io.IOException;
import java.net.URI;
import java.util.*;
import java.util.function.BiConsumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.bson.Document;
import org.springframework.ai.chat.memory.repository.jdbc.JdbcChatMemoryRepository;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Adds to and reads conversations with LangChain4j's and Spring AI's classes. See drivers.py for the request. */
public class Stores {
    static final ObjectMapper JSON = new ObjectMapper();

    public static void main(String[] arguments) throws IOException {
        JsonNode request = JSON.readTree(System.in);
        URI url = URI.create(request.get("url").asText());
        String store = request.get("store").asText();
        ObjectNode answer = JSON.createObjectNode();
        if (store.equals("spring-ai")) {
            springAi(url, request, answer);
        } else {
            langChain4j(open(store, url), request, answer);
        }
        System.out.write(JSON.writeValueAsBytes(answer));
        System.out.flush();
        System.exit(0);
    }

    static ChatMemoryStore open(String store, URI url) {
        return switch (store) {
            case "redis" -> redis(url).build();
            case "redis-string" -> redis(url).storeType(StoreType.STRING).build();
            case "sql" -> sqlStandIn(url);
            case "mongodb" -> mongoStandIn(url);
            default -> throw new IllegalArgumentException(store);
        };
    }

    static RedisChatMemoryStore.Builder redis(URI url) {
        return RedisChatMemoryStore.builder()
                .host(url.getHost()).port(url.getPort()).user("default").password(url.getUserInfo().substring(1));
    }

    static boolean isPostgres(URI url) {
        return url.getScheme().equals("postgresql");
    }

    static DataSource dataSource(URI url) {
        String[] login = url.getUserInfo().split(":");
        String driver = isPostgres(url) ? "postgresql" : "mariadb";
        String jdbc = "jdbc:%s://%s:%d%s".formatted(driver, url.getHost(), url.getPort(), url.getPath());
        return new SingleConnectionDataSource(jdbc, login[0], login[1], true);
    }

    /** LangChain4j's serializer over a table like SQLChatMemoryStore's. */
    static ChatMemoryStore sqlStandIn(URI url) {
        JdbcTemplate sql = new JdbcTemplate(dataSource(url));
        sql.execute("CREATE TABLE IF NOT EXISTS chat_memory (memory_id VARCHAR(255) PRIMARY KEY, content "
                + (isPostgres(url) ? "TEXT NOT NULL DEFAULT '')" : "LONGTEXT NOT NULL)"));
        String upsert = "INSERT INTO chat_memory (memory_id, content) VALUES (?, ?) "
                + (isPostgres(url) ? "ON CONFLICT (memory_id) DO UPDATE SET" : "ON DUPLICATE KEY UPDATE") + " content = ?";
        return new TextStore(
                id -> sql.queryForList("SELECT content FROM chat_memory WHERE memory_id = ?", String.class, id)
                        .stream().findFirst(),
                (id, json) -> sql.update(upsert, id, json, json));
    }

    /** LangChain4j's serializer over documents like MongoDbChatMemoryStore's. */
    static ChatMemoryStore mongoStandIn(URI url) {
        MongoCollection<Document> documents =
                MongoClients.create(url.toString()).getDatabase(url.getPath().substring(1)).getCollection("chat_memory");
        return new TextStore(
                id -> Optional.ofNullable(documents.find(new Document("_id", id)).first())
                        .map(found -> found.getString("messages")),
                (id, json) -> documents.replaceOne(
                        new Document("_id", id),
                        new Document(Map.of("messages", json, "updatedAt", new Date())),
                        new ReplaceOptions().upsert(true)));
    }

    record TextStore(Function<String, Optional<String>> load, BiConsumer<String, String> save)
            implements ChatMemoryStore {
        public List<ChatMessage> getMessages(Object id) {
            return ChatMessageDeserializer.messagesFromJson(load.apply((String) id).orElse("[]"));
        }

        public void updateMessages(Object id, List<ChatMessage> messages) {
            save.accept((String) id, ChatMessageSerializer.messagesToJson(messages));
        }

        public void deleteMessages(Object id) {
            updateMessages(id, List.of());
        }
    }

    static void langChain4j(ChatMemoryStore store, JsonNode request, ObjectNode answer) throws IOException {
        for (var entry : request.get("add").properties()) {
            ChatMemory memory = MessageWindowChatMemory.builder()
                    .id(entry.getKey())
                    .maxMessages(request.path("window").asInt(1000))
                    .alwaysKeepSystemMessageFirst(request.path("system_first").asBoolean())
                    .chatMemoryStore(store)
                    .build();
            entry.getValue().forEach(message -> memory.add(build(message)));
            ArrayNode seen = answer.putArray(entry.getKey());
            for (ChatMessage message : memory.messages()) {
                describe(message, seen.addObject());
            }
        }
    }

    static ChatMessage build(JsonNode message) {
        String text = message.get("text").asText();
        List<ToolExecutionRequest> calls = new ArrayList<>();
        message.path("calls").forEach(call -> calls.add(ToolExecutionRequest.builder()
                .id(call.get("id").asText()).name(call.get("name").asText()).arguments(call.get("args").toString())
                .build()));
        return switch (message.get("role").asText()) {
            case "system" -> SystemMessage.from(text);
            case "user" -> UserMessage.from(text);
            case "tool" -> ToolExecutionResultMessage.from(
                    message.get("call_id").asText(), message.get("name").asText(), text);
            default -> AiMessage.builder().text(text.isEmpty() ? null : text).toolExecutionRequests(calls).build();
        };
    }

    static void describe(ChatMessage message, ObjectNode seen) throws IOException {
        if (message instanceof SystemMessage system) {
            seen.put("role", "system").put("text", system.text());
        } else if (message instanceof UserMessage user) {
            seen.put("role", "user").put("text", user.singleText());
        } else if (message instanceof ToolExecutionResultMessage result) {
            seen.put("role", "tool").put("text", result.text()).put("call_id", result.id()).put("name", result.toolName());
        } else {
            AiMessage ai = (AiMessage) message;
            seen.put("role", "assistant").put("text", Objects.toString(ai.text(), ""));
            for (ToolExecutionRequest call : ai.toolExecutionRequests()) {
                seen.withArray("calls").addObject().put("id", call.id()).put("name", call.name())
                        .set("args", JSON.readTree(call.arguments()));
            }
        }
    }

    static void springAi(URI url, JsonNode request, ObjectNode answer) {
        DataSource source = dataSource(url);
        String schema = "org/springframework/ai/chat/memory/repository/jdbc/schema-%s.sql"
                .formatted(isPostgres(url) ? "postgresql" : "mariadb");
        new ResourceDatabasePopulator(new ClassPathResource(schema)).execute(source);
        var repository = JdbcChatMemoryRepository.builder().dataSource(source).build();
        for (var entry : request.get("add").properties()) {
            List<Message> messages = new ArrayList<>(repository.findByConversationId(entry.getKey()));
            for (JsonNode message : entry.getValue()) {
                String text = message.get("text").asText();
                messages.add(switch (message.get("role").asText()) {
                    case "system" -> new org.springframework.ai.chat.messages.SystemMessage(text);
                    case "user" -> new org.springframework.ai.chat.messages.UserMessage(text);
                    default -> new AssistantMessage(text);
                });
            }
            repository.saveAll(entry.getKey(), messages);
            ArrayNode seen = answer.putArray(entry.getKey());
            for (Message message : repository.findByConversationId(entry.getKey())) {
                seen.addObject().put("role", message.getMessageType().getValue()).put("text", message.getText());
            }
        }
    }
}
